using System;
using Unity.MLAgents.Sensors;
using UnityEngine;
using UnityEngine.Rendering;
using Vil3drel.Wire;

namespace Vil3drel
{
    /// <summary>One view's colour and depth, as two PNG sensors.</summary>
    sealed class RgbdView : IDisposable
    {
        public readonly string Name;
        readonly RenderTexture color, depth;
        readonly Material depthMaterial = new Material(Resources.Load<Shader>("Vil3drelDepth"));
        readonly CommandBuffer commands = new CommandBuffer();

        public RgbdView(string name, int width, int height)
        {
            Name = name;
            color = new RenderTexture(width, height, 24, RenderTextureFormat.ARGB32, RenderTextureReadWrite.sRGB);
            // Linear and without anti-aliasing, because its channels are the bytes of a number.
            depth = new RenderTexture(width, height, 24, RenderTextureFormat.ARGB32, RenderTextureReadWrite.Linear);
        }

        public ISensor[] CreateSensors() => new ISensor[]
        {
            new RenderTextureSensor(color, false, Name + "_color", SensorCompressionType.PNG),
            new RenderTextureSensor(depth, false, Name + "_depth", SensorCompressionType.PNG),
        };

        public CameraState Render(Camera camera, Renderer[] renderers)
        {
            if (camera == null || camera.orthographic)
            {
                throw new InvalidOperationException($"The scene must report a perspective camera for the {Name} view.");
            }
            var screen = camera.targetTexture;
            camera.targetTexture = color;
            var projection = camera.projectionMatrix; // read now, while it has the texture's aspect ratio
            camera.Render();
            camera.targetTexture = screen;
            RenderDepth(camera, projection, renderers);
            return new CameraState
            {
                Position = Truth.Numbers(camera.transform.position),
                Rotation = Truth.Numbers(camera.transform.rotation),
                Width = color.width,
                Height = color.height,
                M00 = projection.m00,
                M11 = projection.m11,
                M02 = projection.m02,
                M12 = projection.m12,
            };
        }

        // A command buffer, since replacement shaders do not exist in URP or HDRP.
        void RenderDepth(Camera camera, Matrix4x4 projection, Renderer[] renderers)
        {
            commands.Clear();
            commands.SetRenderTarget(depth);
            commands.ClearRenderTarget(true, true, Color.black);
            commands.SetViewProjectionMatrices(camera.worldToCameraMatrix, projection);
            foreach (var renderer in renderers)
            {
                var solid = renderer is MeshRenderer || renderer is SkinnedMeshRenderer;
                var shown = renderer.enabled && (camera.cullingMask & (1 << renderer.gameObject.layer)) != 0;
                for (var part = 0; solid && shown && part < renderer.sharedMaterials.Length; part++)
                {
                    commands.DrawRenderer(renderer, depthMaterial, part, 0);
                }
            }
            Graphics.ExecuteCommandBuffer(commands);
        }

        public void Dispose()
        {
            commands.Release();
            UnityEngine.Object.Destroy(color);
            UnityEngine.Object.Destroy(depth);
            UnityEngine.Object.Destroy(depthMaterial);
        }
    }
}
