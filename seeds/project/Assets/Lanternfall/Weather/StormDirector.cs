using System;

namespace Lanternfall.Weather
{
    /// <summary>Plans each night's storm from the season's seed, so that every peer gets the same weather.</summary>
    public sealed class StormDirector
    {
        /// <summary>The wind strength for a night, from 0 (calm) to 12 (hurricane).</summary>
        public int WindForce(int seasonSeed, int night)
        {
            var random = new Random(seasonSeed ^ night);
            return Math.Min(12, night / 3 + random.Next(0, 5));
        }
    }
}
