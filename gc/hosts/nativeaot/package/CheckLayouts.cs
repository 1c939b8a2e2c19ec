// Refuses a runtime whose private layouts differ from those that the collector was written for.
//
// A layouts file has one fact a line, as KEY VALUE. The runtime's archive must agree with each:
//   Type.member 72     an offset, or the value of an enumerator, from DWARF
//   Type.sizeof 400
//   Type._ZN4... 53    the slot of a virtual function; its mangled name covers its parameters
//   Name.S.o 0a1b...   a hash of the frames of hand-written code, which no type describes
// MSBuild compiles this at each publish, against .NET Standard 2.0, so it is one file.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Security.Cryptography;
using System.Text;
using Microsoft.Build.Framework;

public sealed class RigelCheckLayouts : Microsoft.Build.Utilities.Task
{
    const int MostListed = 5;

    [Required] public string Archive { get; set; }
    [Required] public string[] Layouts { get; set; }

    public override bool Execute()
    {
        Dictionary<string, string> expected = Layouts.SelectMany(File.ReadLines)
            .Where(line => line.Length > 0 && line[0] != '#')
            .Select(line => line.Split(' '))
            .ToDictionary(words => words[0], words => words[1]);
        try
        {
            ILookup<string, string> found = ReadFacts(expected).ToLookup(f => f.Key, f => f.Value);
            List<string> differences = expected
                .Where(fact => !found[fact.Key].Distinct().SequenceEqual([fact.Value]))
                .Select(fact => $"{fact.Key} is {Describe(found[fact.Key])}, not {fact.Value}")
                .ToList();
            return differences.Count == 0 || Refuse(string.Join("; ", differences.Take(MostListed)));
        }
        catch (Exception error) when (error is IOException or InvalidDataException or
            ArgumentException or FormatException or KeyNotFoundException or IndexOutOfRangeException)
        {
            return Refuse($"its layouts cannot be read ({error.Message})");
        }
    }

    static string Describe(IEnumerable<string> values) =>
        values.Any() ? string.Join(" or ", values.Distinct()) : "missing";

    bool Refuse(string reason)
    {
        Log.LogError(null, "RIGEL003", null, null, 0, 0, 0, 0, "{0}",
            $"Rigel.GC does not fit the runtime {Archive}: {reason}. Update Rigel.GC, or publish " +
            "with -p:RigelGC=false to link the stock collector.");
        return false;
    }

    IEnumerable<(string Key, string Value)> ReadFacts(Dictionary<string, string> expected)
    {
        var types = new HashSet<string>(expected.Keys.Select(key => key.Split('.')[0]));
        return ReadMembers(File.ReadAllBytes(Archive)).SelectMany(member =>
            expected.ContainsKey(member.Name)
                ? [(member.Name, Frames.Hash(new ElfObject(member.Bytes)))]
                : new DebugInfo(new ElfObject(member.Bytes)).ReadFacts(types));
    }

    static IEnumerable<(string Name, byte[] Bytes)> ReadMembers(byte[] archive)
    {
        const int MagicSize = 8, NameSize = 16, SizeOffset = 48, SizeSize = 10, HeaderSize = 60;
        string longNames = "";
        for (int start = MagicSize; start + HeaderSize <= archive.Length;)
        {
            string name = Encoding.ASCII.GetString(archive, start, NameSize).TrimEnd();
            int size = int.Parse(Encoding.ASCII.GetString(archive, start + SizeOffset, SizeSize));
            var bytes = new byte[Math.Max(0, Math.Min(size, archive.Length))];
            Array.Copy(archive, start + HeaderSize, bytes, 0, size);
            start += HeaderSize + size + size % 2;
            if (name == "//")
            {
                longNames = Encoding.ASCII.GetString(bytes);
            }
            else if (name != "/")
            {
                name = name[0] == '/' ? longNames.Substring(int.Parse(name.Substring(1))) : name;
                yield return (name.Substring(0, name.IndexOf('/')), bytes);
            }
        }
    }
}

sealed class Cursor(byte[] bytes, long start = 0)
{
    public long Position = start;

    public bool AtEnd => Position >= bytes.Length;

    public long Read(int size)
    {
        long value = 0;
        for (int index = 0; index < size; index++)
        {
            value |= (long)bytes[Position++] << (8 * index);
        }
        return value;
    }

    public long ReadLeb()
    {
        long value = 0;
        for (int shift = 0; ; shift += 7)
        {
            long part = Read(1);
            value |= (part & 0x7f) << shift;
            if (part < 0x80)
            {
                return value;
            }
        }
    }

    public long Skip(long size)
    {
        long start = Position;
        Position += size >= 0 ? size : throw new InvalidDataException("a negative size");
        return start;
    }

    public string ReadText()
    {
        int length = Array.IndexOf(bytes, (byte)0, (int)Position) - (int)Position;
        return Encoding.UTF8.GetString(bytes, (int)Skip(length + 1), length);
    }
}

sealed class ElfObject
{
    readonly Dictionary<string, Func<byte[]>> _sections = [];

    public ElfObject(byte[] file)
    {
        const int TableField = 40, CountField = 60, NamesField = 62;
        const int HeaderSize = 64, OffsetField = 24, SizeField = 32;
        long Field(long offset, int size) => new Cursor(file, offset).Read(size);
        long Header(long index) => Field(TableField, 8) + index * HeaderSize;
        long names = Field(Header(Field(NamesField, 2)) + OffsetField, 8);
        for (int index = 0; index < Field(CountField, 2); index++)
        {
            long header = Header(index);
            _sections[new Cursor(file, names + Field(header, 4)).ReadText()] = () =>
                new ArraySegment<byte>(file, (int)Field(header + OffsetField, 8),
                    (int)Field(header + SizeField, 8)).ToArray();
        }
    }

    public byte[] Section(string name) => _sections.TryGetValue(name, out var read) ? read() : [];
}

// Where each function saves what. Patches change the code around that, so positions are left out.
static class Frames
{
    const int HashedBytes = 8;

    public static string Hash(ElfObject elf)
    {
        const int AddressesSize = 8;
        var rules = new List<long>();
        for (var cursor = new Cursor(elf.Section(".eh_frame")); !cursor.AtEnd;)
        {
            long end = cursor.Read(4) + cursor.Position;
            bool isFunction = cursor.Read(4) != 0;
            if (isFunction)
            {
                cursor.Skip(AddressesSize);
                cursor.Skip(cursor.ReadLeb());
                rules.Add(-1);
                while (cursor.Position < end)
                {
                    rules.AddRange(ReadRule(cursor));
                }
            }
            cursor.Position = end;
        }
        using var hash = SHA256.Create();
        return string.Concat(hash.ComputeHash(Encoding.ASCII.GetBytes(string.Join(" ", rules)))
            .Take(HashedBytes).Select(part => part.ToString("x2")));
    }

    static long[] ReadRule(Cursor cursor)
    {
        long operation = cursor.Read(1);
        if (operation is >= 0x02 and <= 0x04) // advance_loc1, 2 and 4
        {
            cursor.Skip(1 << (int)(operation - 0x02));
            return [];
        }
        return operation switch
        {
            0x00 or (>= 0x40 and < 0x80) => [],    // nop, advance_loc
            0x0a or 0x0b or >= 0xc0 => [operation], // remember, restore
            0x06 or 0x07 or 0x08 or 0x0d or 0x0e or 0x13 or >= 0x80 => [operation, cursor.ReadLeb()],
            0x05 or 0x09 or 0x0c or 0x11 or 0x12 => [operation, cursor.ReadLeb(), cursor.ReadLeb()],
            _ => throw new InvalidDataException($"frame operation {operation} is unknown"),
        };
    }
}

// As much of DWARF 5 as clang writes in an object file: one unit, with strings by index. Only the
// runtime's copy of libunwind has further units, and nothing in those concerns us.
sealed class DebugInfo(ElfObject elf)
{
    const int Name = 0x03, ByteSize = 0x0b, ConstantValue = 0x1c, MemberLocation = 0x38,
        VirtualSlot = 0x4d, LinkageName = 0x6e;
    const int ClassTag = 0x02, EnumerationTag = 0x04, StructureTag = 0x13, InheritanceTag = 0x1c;
    const int ImplicitConstant = 0x21;

    sealed class Shape
    {
        public long Tag;
        public bool HasChildren;
        public readonly List<(long Name, long Form, long Constant)> Attributes = [];
    }

    readonly byte[] _info = elf.Section(".debug_info");
    readonly byte[] _strings = elf.Section(".debug_str");
    readonly byte[] _stringRelocations = elf.Section(".rela.debug_str_offsets");
    readonly Dictionary<long, long> _values = [];

    public IEnumerable<(string, string)> ReadFacts(HashSet<string> types)
    {
        const int UnitHeaderSize = 12, LengthSize = 4;
        if (_stringRelocations.Length == 0)
        {
            yield break;
        }
        Dictionary<long, Shape> shapes = ReadShapes();
        var owners = new Stack<string>([null]);
        long end = LengthSize + new Cursor(_info).Read(LengthSize);
        for (var cursor = new Cursor(_info, UnitHeaderSize); cursor.Position < end && owners.Count > 0;)
        {
            long code = cursor.ReadLeb();
            if (code == 0)
            {
                owners.Pop();
                continue;
            }
            Shape shape = shapes[code];
            _values.Clear();
            shape.Attributes.ForEach(attribute => _values[attribute.Name] =
                attribute.Form == ImplicitConstant ? attribute.Constant : Read(cursor, attribute.Form));
            if (owners.Peek() is string owner && ReadMember(shape) is (string member, long value))
            {
                yield return ($"{owner}.{member}", value.ToString());
            }
            string type = shape.Tag is ClassTag or EnumerationTag or StructureTag &&
                types.Contains(Text(Name)) ? Text(Name) : null;
            if (type != null && _values.TryGetValue(ByteSize, out long size))
            {
                yield return ($"{type}.sizeof", size.ToString());
            }
            if (shape.HasChildren)
            {
                owners.Push(type);
            }
        }
    }

    (string, long)? ReadMember(Shape shape)
    {
        if (_values.TryGetValue(MemberLocation, out long value) ||
            _values.TryGetValue(ConstantValue, out value))
        {
            return (shape.Tag == InheritanceTag ? "base" : Text(Name), value);
        }
        // The slot is the operand of an expression's one operation.
        return _values.TryGetValue(VirtualSlot, out long expression)
            ? (Text(LinkageName), new Cursor(_info, expression + 1).ReadLeb())
            : null;
    }

    // Each entry of .debug_str_offsets has a relocation, whose addend is the offset.
    string Text(int attribute)
    {
        const int RelocationSize = 24, AddendField = 16;
        return _values.TryGetValue(attribute, out long index)
            ? new Cursor(_strings,
                new Cursor(_stringRelocations, index * RelocationSize + AddendField).Read(8)).ReadText()
            : null;
    }

    Dictionary<long, Shape> ReadShapes()
    {
        var shapes = new Dictionary<long, Shape>();
        var cursor = new Cursor(elf.Section(".debug_abbrev"));
        for (long code; (code = cursor.ReadLeb()) != 0;)
        {
            Shape shape = shapes[code] = new() { Tag = cursor.ReadLeb(), HasChildren = cursor.Read(1) != 0 };
            for (long name, form; ((name = cursor.ReadLeb()) | (form = cursor.ReadLeb())) != 0;)
            {
                shape.Attributes.Add((name, form, form == ImplicitConstant ? cursor.ReadLeb() : 0));
            }
        }
        return shapes;
    }

    // A number, or for a block where it starts.
    static long Read(Cursor cursor, long form) => form switch
    {
        0x19 => 1,                                             // flag_present
        0x0b or 0x0c or 0x11 or 0x25 or 0x29 => cursor.Read(1), // data, flag, ref, strx, addrx
        0x05 or 0x12 or 0x26 or 0x2a => cursor.Read(2),
        0x27 or 0x2b => cursor.Read(3),
        0x06 or 0x0e or 0x10 or 0x13 or 0x17 or 0x1f or 0x28 or 0x2c => cursor.Read(4),
        0x01 or 0x07 or 0x14 or 0x20 => cursor.Read(8),
        0x0d or 0x0f or 0x15 or 0x1a or 0x1b or 0x22 or 0x23 => cursor.ReadLeb(),
        0x09 or 0x18 => cursor.Skip(cursor.ReadLeb()),         // block, exprloc
        0x0a => cursor.Skip(cursor.Read(1)),
        0x03 => cursor.Skip(cursor.Read(2)),
        0x04 => cursor.Skip(cursor.Read(4)),
        0x1e => cursor.Skip(16),
        _ => throw new InvalidDataException($"DWARF form {form} is unknown"),
    };
}
