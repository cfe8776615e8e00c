using System.Collections.Generic;
using UnityEngine;
using Vil3drel.Wire;

namespace Vil3drel
{
    /// <summary>Reads the skeleton and the objects' boxes off the scene.</summary>
    static class Truth
    {
        static readonly Dictionary<string, HumanBodyBones> Bones = new Dictionary<string, HumanBodyBones>
        {
            ["pelvis"] = HumanBodyBones.Hips,
            ["neck"] = HumanBodyBones.Neck,
            ["head"] = HumanBodyBones.Head,
            ["left_shoulder"] = HumanBodyBones.LeftUpperArm,
            ["left_elbow"] = HumanBodyBones.LeftLowerArm,
            ["left_wrist"] = HumanBodyBones.LeftHand,
            ["left_index3"] = HumanBodyBones.LeftIndexDistal,
            ["right_shoulder"] = HumanBodyBones.RightUpperArm,
            ["right_elbow"] = HumanBodyBones.RightLowerArm,
            ["right_wrist"] = HumanBodyBones.RightHand,
            ["right_index3"] = HumanBodyBones.RightIndexDistal,
        };

        public static float[] Numbers(Vector3 v) => new[] { v.x, v.y, v.z };

        public static float[] Numbers(Quaternion q) => new[] { q.x, q.y, q.z, q.w };

        public static void Read(SceneReport report, State state)
        {
            foreach (var bone in Bones)
            {
                var human = report.Avatar != null && report.Avatar.isHuman;
                var joint = human ? report.Avatar.GetBoneTransform(bone.Value) : null;
                if (joint != null)
                {
                    state.Joints[bone.Key] = Numbers(joint.position);
                }
            }
            for (var id = 0; id < report.Objects.Count; id++)
            {
                if (report.Objects[id] != null)
                {
                    state.Objects.Add(UprightBox(id, report.Objects[id]));
                }
            }
            state.Target = report.Target != null ? report.Objects.IndexOf(report.Target) : -1;
        }

        // From the corners of each mesh's bounds, which can be read even where its vertices cannot.
        static ObjectState UprightBox(int id, GameObject item)
        {
            var heading = Quaternion.Euler(0, item.transform.eulerAngles.y, 0);
            var undo = Quaternion.Inverse(heading);
            Bounds? box = null;
            foreach (var filter in item.GetComponentsInChildren<MeshFilter>())
            {
                for (var i = 0; i < 8 && filter.sharedMesh != null; i++)
                {
                    var bounds = filter.sharedMesh.bounds;
                    var corner = bounds.min + Vector3.Scale(bounds.size, new Vector3(i & 1, i >> 1 & 1, i >> 2));
                    var point = undo * filter.transform.TransformPoint(corner);
                    var grown = box ?? new Bounds(point, Vector3.zero);
                    grown.Encapsulate(point);
                    box = grown;
                }
            }
            var whole = box ?? new Bounds(undo * item.transform.position, Vector3.zero);
            return new ObjectState
            {
                Id = id,
                Label = item.name,
                Center = Numbers(heading * whole.center),
                Size = Numbers(whole.size),
                Rotation = Numbers(heading),
            };
        }
    }
}
