// Distance along the camera's axis in millimetres, as 256 * red + green. Zero means no reading.
Shader "Hidden/Vil3drelDepth"
{
    SubShader
    {
        Pass
        {
            Cull Back

            CGPROGRAM
            #pragma vertex vert
            #pragma fragment frag
            #include "UnityCG.cginc"

            struct Varyings
            {
                float4 position : SV_POSITION;
                float metres : TEXCOORD0;
            };

            Varyings vert(float4 vertex : POSITION)
            {
                Varyings output;
                output.position = UnityObjectToClipPos(vertex);
                output.metres = -UnityObjectToViewPos(vertex.xyz).z;
                return output;
            }

            float4 frag(Varyings input) : SV_Target
            {
                float millimetres = round(input.metres * 1000);
                millimetres = millimetres > 65535 ? 0 : millimetres;
                float high = floor(millimetres / 256);
                return float4(high / 255, (millimetres - high * 256) / 255, 0, 1);
            }
            ENDCG
        }
    }
}
