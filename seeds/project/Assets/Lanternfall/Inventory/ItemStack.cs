namespace Lanternfall.Inventory
{
    /// <summary>Some number of one kind of item, named by its catalogue id.</summary>
    public struct ItemStack
    {
        public ushort ItemId;
        public byte Count;
    }
}
