// Zoom, search and hover for the flame graph.  Names are only ever set as textContent.
"use strict";
const byId = (id) => document.getElementById(id);
const [margin, width, letter] = document.documentElement.dataset.layout.split(" ").map(Number);

// The root comes first, and each box before those on top of it.
const boxes = Array.from(byId("frames").children, (node) => {
	const [level, start, count] = node.dataset.span.split(" ").map(Number);
	const [title, rect, text] = node.children;
	const details = title.textContent;
	const name = details.slice(0, details.lastIndexOf(" ("));

	return { node, rect, text, details, name, level, start, end: start + count };
});
const root = boxes[0];

function label(name, room) {
	const fits = Math.floor((room - 6) / letter);

	if (fits < 3)
		return "";
	return name.length <= fits ? name : name.slice(0, fits - 1) + "\u2026";
}

function zoom(focus) {
	const scale = width / (focus.end - focus.start || 1);

	for (const box of boxes) {
		const start = Math.max(box.start, focus.start);
		const room = (Math.min(box.end, focus.end) - start) * scale;
		const x = margin + (start - focus.start) * scale;

		box.node.classList.toggle("hidden", room <= 0);
		box.node.classList.toggle("under", box.level < focus.level);
		if (room <= 0)
			continue;
		box.rect.setAttribute("x", x);
		box.rect.setAttribute("width", room);
		box.text.setAttribute("x", x + 3);
		box.text.textContent = label(box.name, room);
	}
	byId("reset").classList.toggle("hidden", focus === root);
}

// What is no regular expression, such as "operator(", is looked for as it stands.
function matcher(text) {
	try {
		const pattern = new RegExp(text);

		return (name) => name.includes(text) || pattern.test(name);
	} catch {
		return (name) => name.includes(text);
	}
}

function search(text) {
	const matches = matcher(text);
	let covered = 0, reached = 0;

	for (const box of boxes) {
		const found = text !== "" && box !== root && matches(box.name);

		box.node.classList.toggle("match", found);
		if (found && box.start >= reached) {
			covered += box.end - box.start;
			reached = box.end;
		}
	}
	byId("matched").textContent =
		text && `Matched: ${(100 * covered / (root.end || 1)).toFixed(1)}%`;
}

for (const box of boxes) {
	box.node.addEventListener("click", () => zoom(box));
	box.node.addEventListener("mouseover", () => { byId("details").textContent = box.details; });
	box.node.addEventListener("mouseout", () => { byId("details").textContent = ""; });
}
byId("reset").addEventListener("click", () => zoom(root));
byId("search").addEventListener("input", (event) => search(event.target.value));
document.addEventListener("keydown", (event) => {
	if (event.key === "Escape") {
		byId("search").value = "";
		search("");
		zoom(root);
	} else if (event.key === "/" && event.target !== byId("search")) {
		event.preventDefault();
		byId("search").focus();
	}
});
