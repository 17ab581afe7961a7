using Unity.Netcode;

namespace Lanternfall.Inventory
{
    /// <summary>Replicates the satchel from the server to its owner.</summary>
    public sealed class NetworkInventorySync : NetworkBehaviour
    {
        private readonly InventoryGrid grid = new();

        /// <summary>Asks the server to drop the stack in a slot. The server validates the request.</summary>
        [Rpc(SendTo.Server)]
        public void RequestDropRpc(int slot, RpcParams sender = default)
        {
            if (sender.Receive.SenderClientId != OwnerClientId) return;
            grid.Take(slot);
        }
    }
}
