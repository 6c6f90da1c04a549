// A bar for each rank: the share of the step that it spends on each kind of work.

function describeLoad(rank) {
  const describe = (name, time) => `${name}: ${formatTime(time)} (${formatShare(time / stepEnd)})`;
  return [
    rank.name,
    ...chart.kinds.flatMap(({ name }, kind) =>
      rank.busy[kind] > 0 ? [describe(name, rank.busy[kind])] : [],
    ),
    describe("idle", Math.max(0, chart.end - sum(rank.busy))),
  ];
}

function addBalance() {
  for (const { letter, name } of usedKinds) addToLegend("balance-legend", letter, name);
  addToLegend("balance-legend", "idle", "idle");

  const balance = byId("balance");
  balance.classList.toggle("many", ranks.length > 16);
  const nameLength = largest(ranks.map(({ name }) => name.length));
  balance.style.setProperty("--name-width", `${Math.min(nameLength + 1, 20)}ch`);
  for (const rank of ranks) {
    const parts = chart.kinds.map(({ letter }, kind) => {
      const part = element("div");
      part.style.width = `${(100 * rank.busy[kind]) / stepEnd}%`;
      part.style.background = `var(--${letter})`;
      return part;
    });
    const row = element(
      "div",
      "load",
      element("span", "name", rank.name),
      element("div", "bar", ...parts),
      element("span", "busy", `${formatShare(sum(rank.busy) / stepEnd)} busy`),
    );
    addTooltip(row, () => describeLoad(rank));
    balance.append(row);
  }
}

addBalance();
