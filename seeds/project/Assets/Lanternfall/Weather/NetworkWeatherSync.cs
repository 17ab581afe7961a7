using Unity.Netcode;

namespace Lanternfall.Weather
{
    /// <summary>Replicates the storm seed to every client, including those who join late.</summary>
    public sealed class NetworkWeatherSync : NetworkBehaviour
    {
        public NetworkVariable<int> SeasonSeed = new();
    }
}
