using UnityEngine;

/// <summary>Makes the light waver. It is cosmetic, and older than the namespace convention.</summary>
public sealed class LensFlicker : MonoBehaviour
{
    [SerializeField] private Light lamp;

    private void Update() => lamp.intensity = 8f + Mathf.PerlinNoise(Time.time, 0f);
}
