using Unity.Netcode;

namespace Lanternfall.Core;

/// <summary>The time of day, which every peer derives from the server's tick.</summary>
public static class GameClock
{
    public const float SecondsPerDay = 1200f;

    /// <summary>Seconds since the session began, the same on the host and on every client.</summary>
    public static double Now => NetworkManager.Singleton.ServerTime.Time;

    /// <summary>Whether the sun is down and the lamp must be lit.</summary>
    public static bool IsNight() => Now % SecondsPerDay > SecondsPerDay * 0.6;
}
