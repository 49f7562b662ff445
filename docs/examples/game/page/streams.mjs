// What a player sees. The queries name no region: the token's scope adds it.

export const SIGHT = 560;

export const ACTORS = {
  query: "Position, ?Diver, ?Coin, !Creature",
  options: { decimals: 1, resources: ["Arena", "Board"], events: ["scored", "won"] },
};

export const CREATURES = {
  query: "Position, +Creature",
  options: { decimals: 0, every: 3 },
};
