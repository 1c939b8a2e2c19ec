// Fills the heap with as many objects as its argument says, prints a line, and waits.
//
// A customer is ten objects: itself, a name, a list and its array, and three orders with a note
// each. Orders also refer back to their customer, and to one of a thousand products.
using System;
using System.Collections.Generic;
using System.Threading;

namespace Orders
{
    public sealed class Product { public int Price; }

    public sealed class Order
    {
        public Customer Customer;
        public Product Product;
        public string Note;
    }

    public sealed class Customer
    {
        public string Name;
        public List<Order> Orders = new();
    }

    // What the benchmark asks for a path to. It is in the middle, as a search may start at either end.
    public sealed class Needle : List<Order> { }

    public static class Program
    {
        private static readonly Dictionary<int, Customer> s_customers = new();

        private static void Fill(int count)
        {
            var products = new Product[1000];
            for (int i = 0; i < products.Length; i++)
            {
                products[i] = new Product { Price = i };
            }
            s_customers.EnsureCapacity(count);
            for (int id = 0; id < count; id++)
            {
                var customer = s_customers[id] = new Customer { Name = "c" + id };
                for (int i = 0; i < 3; i++)
                {
                    customer.Orders.Add(new Order
                    {
                        Customer = customer,
                        Product = products[(id + i) % products.Length],
                        Note = new string('n', i + 1),
                    });
                }
            }
            s_customers[count / 2].Orders = new Needle();
        }

        public static void Main(string[] arguments)
        {
            Fill(int.Parse(arguments[0]) / 10);
            GC.Collect(2, GCCollectionMode.Aggressive, blocking: true, compacting: true);
            Console.WriteLine("ready");
            Thread.Sleep(Timeout.Infinite);
        }
    }
}
