using System.Collections.Generic;

namespace Lanternfall.Inventory
{
    /// <summary>A keeper's satchel: a fixed number of slots, each holding one stack of items.</summary>
    public sealed class InventoryGrid
    {
        public const int SlotCount = 12;
        private readonly List<ItemStack> slots = new();

        /// <summary>Adds a stack to the satchel, and returns false when every slot is taken.</summary>
        public bool TryAdd(ItemStack stack)
        {
            if (slots.Count == SlotCount) return false;
            slots.Add(stack);
            return true;
        }

        /// <summary>Empties a slot and returns what it held.</summary>
        public ItemStack Take(int slot)
        {
            var stack = slots[slot];
            slots.RemoveAt(slot);
            return stack;
        }
    }
}
