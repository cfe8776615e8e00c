using Unity.MLAgents;
using Unity.MLAgents.Actuators;
using Unity.MLAgents.Policies;
using Unity.MLAgents.SideChannels;
using UnityEngine;
using Vil3drel.Wire;

namespace Vil3drel
{
    /// <summary>Sends the scene to the bridge once a frame, and waits for it. Add one, beside an IReferringScene.</summary>
    [RequireComponent(typeof(RgbdSensors))]
    [DefaultExecutionOrder(10000)] // after every script that poses the avatar
    public sealed class ReferringAgent : Agent
    {
        [Min(1)] public int framesPerSecond = 15;

        IReferringScene scene;
        BridgeChannel channel;
        bool mustBegin = true;
        int episode, seed;
        string setting = "";

        // Runs before the agent creates its sensors.
        public override void Initialize()
        {
            scene = GetComponent<IReferringScene>();
            if (scene == null)
            {
                throw new MissingComponentException($"{name} needs a script that implements IReferringScene.");
            }
            GetComponent<BehaviorParameters>().BrainParameters.VectorObservationSize = 0;
            // Images and state must be of one instant, so the Academy steps after the pose is final.
            Academy.Instance.AutomaticSteppingEnabled = false;
            Time.captureFramerate = framesPerSecond;
            Application.runInBackground = true;
            channel = new BridgeChannel(Obey);
            SideChannelManager.RegisterSideChannel(channel);
        }

        // The Academy resets once more in its first step, when the first episode has already begun.
        public override void OnEpisodeBegin() => mustBegin |= Academy.Instance.TotalStepCount > 0;

        // The agent only observes. Without this, ML-Agents warns every frame that no bridge is connected.
        public override void Heuristic(in ActionBuffers actions) { }

        protected override void OnDisable()
        {
            if (channel != null)
            {
                SideChannelManager.UnregisterSideChannel(channel);
            }
            base.OnDisable();
        }

        void Obey(Command command)
        {
            if (!command.IsReset)
            {
                scene.Hear(command.Text);
                return;
            }
            seed = command.Seed - 1;
            setting = command.Text;
            mustBegin = true;
        }

        void Update()
        {
            if (mustBegin && channel != null)
            {
                mustBegin = false;
                episode++;
                scene.Begin(++seed, setting);
            }
        }

        void LateUpdate()
        {
            var report = channel != null ? scene.Report() : null;
            if (report == null)
            {
                return;
            }
            var state = new State
            {
                TimeSeconds = Time.timeAsDouble,
                Episode = episode,
                Seed = seed,
                Setting = report.Setting,
                Phase = report.Phase,
                Sentence = report.Sentence,
                Expected = report.Expected,
                Finished = report.Finished,
            };
            GetComponent<RgbdSensors>().Render(report, state);
            Truth.Read(report, state);
            channel.Send(state);
            RequestDecision();
            Academy.Instance.EnvironmentStep();
        }
    }
}
