using System;
using System.Globalization;
using System.IO;
using Vil3drel.Wire;

// Reads a command on standard input, and answers with a state that quotes it.
static class Exchange
{
    static void Main()
    {
        CultureInfo.CurrentCulture = new CultureInfo("de-DE"); // writes 0,5 for a half
        var input = new MemoryStream();
        Console.OpenStandardInput().CopyTo(input);
        var command = Command.Decode(input.ToArray());
        var state = new State
        {
            TimeSeconds = 1.5,
            Episode = 3,
            Seed = command.Seed,
            Sentence = command.Text,
            Phase = Protocol.ChannelId.ToString(),
            Finished = command.IsReset,
            Target = 4,
        };
        var turnedRight = new[] { 0, 0.70710678f, 0, 0.70710678f };
        foreach (var view in new[] { "ego", "exo", "top" })
        {
            state.Cameras[view] = new CameraState
            {
                Position = new[] { 0, 1.5f, 0 },
                Rotation = turnedRight,
                Width = 48,
                Height = 32,
                M00 = 1,
                M11 = 1.5f,
                M02 = 0.25f,
                M12 = 0.5f,
            };
        }
        state.Joints["head"] = new[] { -0.5f, 1.6f, 2e-7f };
        state.Objects.Add(new ObjectState
        {
            Id = 4,
            Label = "mug",
            Center = new[] { 2, 1.75f, 0.5f },
            Size = new[] { 0.1f, 0.2f, 0.3f },
            Rotation = turnedRight,
        });
        var bytes = state.Encode();
        Console.OpenStandardOutput().Write(bytes, 0, bytes.Length);
    }
}
