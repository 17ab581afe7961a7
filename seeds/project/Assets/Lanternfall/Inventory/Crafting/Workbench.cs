namespace Lanternfall.Inventory.Crafting
{
    /// <summary>Turns salvage into lamp parts by following a recipe.</summary>
    public sealed class Workbench
    {
        /// <summary>Consumes the ingredients of a recipe and puts the product in the satchel.</summary>
        public bool Craft(Recipe recipe, InventoryGrid satchel)
        {
            return recipe.ConsumeIngredients(satchel) && satchel.TryAdd(recipe.Product);
        }
    }
}
