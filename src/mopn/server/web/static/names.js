// Plotly reads some HTML, and its own placeholders, in the name of a series.
const plotlyName = name => name.replace(/[&<>%]/g, char => `&#${char.charCodeAt(0)};`);
