// What every page starts with.

const chart = JSON.parse(document.getElementById("chart").textContent);

const sum = (values) => values.reduce((total, value) => total + value, 0);
const largest = (values) => values.reduce((most, value) => Math.max(most, value), 0);
const clamp = (value, least, most) => Math.max(least, Math.min(value, most));
