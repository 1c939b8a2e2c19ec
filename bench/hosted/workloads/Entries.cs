// The other three: a table of entries with strings.
static class Entries
{
    sealed record Entry(string Name, long Key);

    static Numbers s_numbers = new(1);

    static Entry NewEntry(long key) => new(
        string.Create(8 + s_numbers.Below(16), key, static (name, key) =>
        {
            name[0] = (char)key;
            name[^1] = (char)name.Length;
        }), key);

    // Fills a table, then makes `more` entries, of which every eighth replaces one.
    public static long Replace(int kept, int more, bool atRandom)
    {
        var table = new Entry[kept];
        for (int index = 0; index < kept; index++)
        {
            table[index] = NewEntry(index);
        }
        long sum = 0;
        for (int key = 0; key < more; key++)
        {
            Entry entry = NewEntry(key);
            sum += entry.Name.Length;
            if (key % 8 == 0)
            {
                table[atRandom ? s_numbers.Below(kept) : key / 8 % kept] = entry;
            }
        }
        return table.Aggregate(sum, (hash, entry) => hash * 31 + entry.Key + entry.Name[0]);
    }
}
