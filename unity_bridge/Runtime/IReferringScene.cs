using System.Collections.Generic;
using UnityEngine;

namespace Vil3drel
{
    /// <summary>What a scene implements, on the same GameObject as the ReferringAgent.</summary>
    public interface IReferringScene
    {
        /// <summary>Starts an episode. With an empty setting, the scene chooses.</summary>
        void Begin(int seed, string setting);

        /// <summary>The robot has replied. An avatar may answer a question by changing its sentence.</summary>
        void Hear(string reply);

        /// <summary>Called once a frame. Return null while the scene is being built, and nothing is sent.</summary>
        SceneReport Report();
    }

    public sealed class SceneReport
    {
        /// <summary>Perspective cameras: at the avatar's eyes, at the robot, and overhead.</summary>
        public Camera Ego, Exo, Top;

        /// <summary>A humanoid, or null.</summary>
        public Animator Avatar;

        /// <summary>What can be referred to. Each object's name is its label.</summary>
        public IList<GameObject> Objects = new List<GameObject>();

        /// <summary>The object that the words mean, or null.</summary>
        public GameObject Target;

        /// <summary>The last thing said in this episode. It is published each time that it changes.</summary>
        public string Sentence = "";

        /// <summary>The right status for it: ok, ambiguous, not_found or conflict.</summary>
        public string Expected = "ok";

        public string Setting = "", Phase = "rest";
        public bool Finished;
    }
}
