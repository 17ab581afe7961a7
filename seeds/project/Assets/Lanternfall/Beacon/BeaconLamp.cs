using Unity.Netcode;

namespace Lanternfall.Beacon
{
    /// <summary>The great lamp. It burns oil while lit, and goes out when the tank is empty.</summary>
    public sealed class BeaconLamp : NetworkBehaviour
    {
        public NetworkVariable<int> OilMillilitres = new();

        /// <summary>Burns one tick of fuel on the server. Wind makes the flame hungrier.</summary>
        public void BurnOil(int windForce)
        {
            if (IsServer) OilMillilitres.Value = System.Math.Max(0, OilMillilitres.Value - 2 - windForce / 4);
        }
    }
}
