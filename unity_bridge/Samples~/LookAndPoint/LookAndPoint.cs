using System.Collections.Generic;
using UnityEngine;

namespace Vil3drel.Samples
{
    /// <summary>
    /// Put this on a humanoid whose Animator layer has IK Pass on, and list some objects, named as what they are.
    /// In each episode it looks at one, points and names it. It answers a question with "that one".
    /// </summary>
    [RequireComponent(typeof(Animator), typeof(ReferringAgent))]
    public sealed class LookAndPoint : MonoBehaviour, IReferringScene
    {
        public Camera ego, exo, top;
        public List<GameObject> objects = new List<GameObject>();
        public float reachMetres = 0.6f;

        // Seconds into the episode.
        const float Rise = 1, Hold = 2, Speak = 2.5f, Fall = 4.5f, Rest = 5.5f;

        Animator animator;
        GameObject target, shown;
        string setting, sentence;
        float began;

        float Clock => Time.time - began;

        public void Begin(int seed, string requested)
        {
            animator = GetComponent<Animator>();
            animator.cullingMode = AnimatorCullingMode.AlwaysAnimate;
            setting = requested == "" ? "both_gaze_gesture" : requested;
            var random = new System.Random(seed);
            target = objects[random.Next(objects.Count)];
            var others = objects.FindAll(item => item.name != target.name);
            shown = setting.StartsWith("wrong") && others.Count > 0 ? others[random.Next(others.Count)] : target;
            sentence = "the " + target.name;
            began = Time.time;
        }

        public void Hear(string reply)
        {
            if (reply.Contains("?") && shown == target && Clock < Fall)
            {
                sentence = "that one";
            }
        }

        public SceneReport Report() => new SceneReport
        {
            Ego = ego,
            Exo = exo,
            Top = top,
            Avatar = animator,
            Objects = objects,
            Target = target,
            Setting = setting,
            Sentence = Clock < Speak ? "" : sentence,
            Expected = shown == target ? "ok" : "conflict",
            Phase = Clock < Rise || Clock > Rest ? "rest" : Clock < Hold ? "stroke" : Clock < Fall ? "hold" : "retraction",
            Finished = Clock > Rest,
        };

        void OnAnimatorIK(int layer)
        {
            if (shown == null)
            {
                return;
            }
            var raised = Mathf.Min(Mathf.InverseLerp(Rise, Hold, Clock), Mathf.InverseLerp(Rest, Fall, Clock));
            var weight = Mathf.SmoothStep(0, 1, raised);
            var aim = shown.GetComponentInChildren<Renderer>().bounds.center;
            animator.SetLookAtPosition(aim);
            animator.SetLookAtWeight(setting.Contains("gaze") ? weight : 0, 0.3f, 1, 1);

            // People put the hand on the line from their eyes to the object, not on the line from their shoulder.
            var eyes = ego.transform.position;
            var direction = (aim - eyes).normalized;
            var hand = transform.InverseTransformPoint(aim).x < 0 ? AvatarIKGoal.LeftHand : AvatarIKGoal.RightHand;
            animator.SetIKPosition(hand, eyes + direction * reachMetres);
            animator.SetIKRotation(hand, Quaternion.LookRotation(direction));
            animator.SetIKPositionWeight(hand, setting.Contains("gesture") ? weight : 0);
            animator.SetIKRotationWeight(hand, setting.Contains("gesture") ? weight : 0);
        }
    }
}
