using System.Linq;
using Unity.MLAgents.Sensors;
using UnityEngine;
using Vil3drel.Wire;

namespace Vil3drel
{
    /// <summary>The ego, exo and top views. The scene reports their cameras, so it may replace them at any time.</summary>
    public sealed class RgbdSensors : SensorComponent
    {
        [Min(16)] public int width = 480, height = 320;

        RgbdView[] views;

        RgbdView[] Views =>
            views ?? (views = new[] { "ego", "exo", "top" }.Select(view => new RgbdView(view, width, height)).ToArray());

        public override ISensor[] CreateSensors() => Views.SelectMany(view => view.CreateSensors()).ToArray();

        internal void Render(SceneReport report, State state)
        {
            var renderers = FindObjectsOfType<Renderer>();
            var cameras = new[] { report.Ego, report.Exo, report.Top };
            for (var i = 0; i < cameras.Length; i++)
            {
                state.Cameras[Views[i].Name] = Views[i].Render(cameras[i], renderers);
            }
        }

        void OnDestroy()
        {
            foreach (var view in views ?? new RgbdView[0])
            {
                view.Dispose();
            }
        }
    }
}
