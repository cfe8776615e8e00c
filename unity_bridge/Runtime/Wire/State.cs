using System.Collections.Generic;
using System.Linq;
using System.Text;
using static Vil3drel.Wire.Json;

namespace Vil3drel.Wire
{
    /// <summary>One step of the scene, in Unity's world axes. Rotations are x, y, z, w.</summary>
    public sealed class State
    {
        public double TimeSeconds;
        public int Episode, Seed, Target = -1;
        public string Setting, Phase, Sentence, Expected = "ok";
        public bool Finished;
        public readonly Dictionary<string, CameraState> Cameras = new Dictionary<string, CameraState>();
        public readonly Dictionary<string, float[]> Joints = new Dictionary<string, float[]>();
        public readonly List<ObjectState> Objects = new List<ObjectState>();

        public byte[] Encode() => Encoding.UTF8.GetBytes(Map(
            Field("version", Number(Protocol.Version)),
            Field("time_s", Number(TimeSeconds)),
            Field("episode", Number(Episode)),
            Field("seed", Number(Seed)),
            Field("setting", Text(Setting)),
            Field("phase", Text(Phase)),
            Field("sentence", Text(Sentence)),
            Field("expected", Text(Expected)),
            Field("target", Number(Target)),
            Field("finished", Finished ? "true" : "false"),
            Field("cameras", Map(Cameras.Select(view => Field(view.Key, view.Value.ToJson())).ToArray())),
            Field("joints", Map(Joints.Select(joint => Field(joint.Key, Numbers(joint.Value))).ToArray())),
            Field("objects", List(Objects.Select(item => item.ToJson())))));
    }

    public struct CameraState
    {
        public float[] Position, Rotation;
        public int Width, Height;

        /// <summary>Those entries of Camera.projectionMatrix.</summary>
        public float M00, M11, M02, M12;

        // Unity's image y points up, and its pixel centres are at halves. ROS's points down, with whole centres.
        internal string ToJson() => Map(
            Field("position", Numbers(Position)),
            Field("rotation", Numbers(Rotation)),
            Field("fx", Number(M00 * Width / 2)),
            Field("fy", Number(M11 * Height / 2)),
            Field("cx", Number((1 - M02) * Width / 2 - 0.5)),
            Field("cy", Number((1 + M12) * Height / 2 - 0.5)));
    }

    public struct ObjectState
    {
        public int Id;
        public string Label;
        public float[] Center, Size, Rotation;

        internal string ToJson() => Map(
            Field("id", Number(Id)),
            Field("label", Text(Label)),
            Field("center", Numbers(Center)),
            Field("size", Numbers(Size)),
            Field("rotation", Numbers(Rotation)));
    }
}
