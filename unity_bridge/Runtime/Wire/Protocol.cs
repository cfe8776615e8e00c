using System;
using System.Globalization;
using System.Text;

// Nothing in this folder uses UnityEngine, so that it can be tested against the Python side (bridge/wire.py).
namespace Vil3drel.Wire
{
    public static class Protocol
    {
        public const int Version = 1;
        public static readonly Guid ChannelId = new Guid("5f0c7a52-3b1e-4d69-9a47-c2e8b16d03f4");
    }

    /// <summary>From the bridge: begin an episode (Text is the setting), or hear the robot (Text is its reply).</summary>
    public struct Command
    {
        public bool IsReset;
        public int Seed;
        public string Text;

        public static Command Decode(byte[] data)
        {
            var fields = Encoding.UTF8.GetString(data).Split(new[] { '\t' }, 4);
            if (fields.Length != 4 || fields[0] != Protocol.Version.ToString(CultureInfo.InvariantCulture))
            {
                throw new FormatException(
                    $"The bridge speaks version {fields[0]} of the side channel, and this package {Protocol.Version}.");
            }
            var seed = int.Parse(fields[2], CultureInfo.InvariantCulture);
            return new Command { IsReset = fields[1] == "reset", Seed = seed, Text = fields[3] };
        }
    }
}
