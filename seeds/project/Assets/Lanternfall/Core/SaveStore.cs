using System.IO;

namespace Lanternfall.Core;

/// <summary>Reads and writes save slots on the host.</summary>
public sealed class SaveStore
{
    public const int FormatVersion = 4;

    /// <summary>Writes a slot to a temporary file and swaps it in, so that a crash cannot corrupt the save.</summary>
    public void WriteSlot(string path, string json)
    {
        var staged = path + ".tmp";
        File.WriteAllText(staged, json);
        if (File.Exists(path)) File.Replace(staged, path, path + ".bak");
        else File.Move(staged, path);
    }

    /// <summary>Reads a slot, or its backup when the slot itself is gone.</summary>
    public string ReadSlot(string path) => File.ReadAllText(File.Exists(path) ? path : path + ".bak");
}
