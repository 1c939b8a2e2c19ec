static class Inputs
{
    static string Repeat(int count, Func<int, string> part) =>
        string.Concat(Enumerable.Range(0, count).Select(part));

    public static List<Order> Orders(int count) =>
    [
        .. Enumerable.Range(0, count).Select(id => new Order(id, $"customer {id * 7919 % 10007}",
            [$"region {id % 12}", $"channel {id % 5}"],
            [.. Enumerable.Range(0, 1 + id % 5).Select(line => new Line($"item {id + line}", line))])),
    ];

    public static string Markdown(int sections) => Repeat(sections, index => $"""
        ## Section {index}

        Some *emphasis*, **strong text {index}**, `code` and a [link](page{index}.html "title").
        A second line with ~~a deletion~~ and an ![image](figure{index}.png).

        - first item {index}
          1. nested _one_
          2. nested two
        - [x] a finished task

        > A quotation
        > over two lines.

        | Name | Value |
        |------|------:|
        | row {index} | {index * 31} |


        """);

    public static string Html(int sections) => "<!DOCTYPE html><title>Page</title>" +
        Repeat(sections, index => $"""
            <section id="s{index}" class="card kind{index % 7}"><h2>Section {index}</h2>
            <p>Text with <em>emphasis</em> &amp; an entity.
            <ul><li><a href="page{index}.html">next</a><li><a href="#s{index / 2}">up</a></ul>
            <table><tr><td>row {index}<td>{index * 31}</table></section>
            """);

    public static string CSharp(int file) => $"namespace Generated;\npublic class Type{file} {{\n" +
        Repeat(40, index => $$"""
            int _field{{index}};
            // Method {{index}} of file {{file}}.
            public int Method{{index}}(int[] values, int count, Type{{file / 2}} other)
            {
                int total = {{file + index}};
                for (int position = 0; position < count; position++)
                {
                    if (values[position] % {{index + 2}} == 0 && other != null)
                        total += other.Method{{index / 2}}(values, position, null) * _field{{index}};
                    else
                        total ^= position > {{file}} ? values[position] << 2 : -position;
                }
                return _field{{index}} = total;
            }

            """) + "}";

    public const string CoreTypes = """
        namespace System;
        public class Object { }
        public class String { }
        public class Exception { }
        public abstract class ValueType { }
        public abstract class Enum : ValueType { }
        public abstract class Array { }
        public abstract class Attribute { }
        public struct Void { }
        public struct Boolean { }
        public struct Byte { }
        public struct Int32 { }
        public struct Int64 { }
        public enum AttributeTargets { }
        public sealed class AttributeUsageAttribute : Attribute
        {
            public AttributeUsageAttribute(AttributeTargets targets) { }
            public bool AllowMultiple { get; set; }
            public bool Inherited { get; set; }
        }
        """;
}
