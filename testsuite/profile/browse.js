// Opens a flame graph in headless Chromium, uses it with the mouse and the keyboard, and prints what
// it shows.  Usage: node browse.js FILE.svg [PICTURE.png]
const { spawn } = require("child_process");
const fs = require("fs");
const path = require("path");

const flags = ["--headless", "--no-sandbox", "--disable-gpu", "--remote-debugging-pipe",
	"--disable-background-networking", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND",
	`--user-data-dir=${path.resolve("chromium")}`, "--window-size=1200,800", "about:blank"];
const browser = spawn("chromium", flags, { stdio: ["ignore", "ignore", "ignore", "pipe", "pipe"] });
const waiting = new Map();
let unread = "", lastId = 0, sessionId;

// A reply is known by its id, and an event by its name.
browser.stdio[4].on("data", (data) => {
	const messages = (unread + data).split("\0");

	unread = messages.pop();
	for (const message of messages.map(JSON.parse))
		waiting.get(message.id ?? message.method)?.(message.result);
});

const arrival = (key) => new Promise((resolve) => waiting.set(key, resolve));

function send(method, params = {}) {
	browser.stdio[3].write(JSON.stringify({ id: ++lastId, sessionId, method, params }) + "\0");
	return arrival(lastId);
}

async function evaluate(expression) {
	return (await send("Runtime.evaluate", { expression, returnByValue: true })).result.value;
}

const frame = (name) => `[...document.querySelectorAll("#frames g")].find(
	(g) => g.firstChild.textContent.startsWith(${JSON.stringify(name)})).children[1]`;
const element = (id) => `document.getElementById("${id}")`;
const bounds = (node) => evaluate(`${node}.getBoundingClientRect().toJSON()`);

async function point(node, ...types) {
	const box = await bounds(node);

	for (const type of types)
		await send("Input.dispatchMouseEvent", { type, button: "left", clickCount: 1,
			x: box.x + box.width / 2, y: box.y + box.height / 2 });
}

const click = (node) => point(node, "mousePressed", "mouseReleased");

async function showWidths(when) {
	const whole = (await bounds(frame("all"))).width, shares = [];

	for (const name of ["parse", "copy_page"])
		shares.push(Math.round(100 * (await bounds(frame(name))).width / whole));
	console.log(when, ...shares.map(String));
}

async function main() {
	const { targetId } = await send("Target.createTarget", { url: "about:blank" });

	({ sessionId } = await send("Target.attachToTarget", { targetId, flatten: true }));
	await send("Page.enable");
	await Promise.all([arrival("Page.loadEventFired"),
		send("Page.navigate", { url: `file://${path.resolve(process.argv[2])}` })]);
	await showWidths("opened");
	await point(frame("<script>"), "mouseMoved");
	console.log(await evaluate(`${element("details")}.textContent`));
	await click(frame("copy_page"));
	await showWidths("zoomed");
	await click(element("reset"));
	await showWidths("reset");
	await click(element("search"));
	await send("Input.insertText", { text: "push_back|^pars" });
	console.log(await evaluate(`${element("matched")}.textContent + " in " +
		document.querySelectorAll(".match").length`));
	console.log(await evaluate(`"scripts " + document.querySelectorAll("script").length +
		", owned " + window.owned`));
	if (process.argv[3])
		fs.writeFileSync(process.argv[3], (await send("Page.captureScreenshot")).data, "base64");
	sessionId = undefined;
	send("Browser.close");
}

main().catch((error) => {
	console.error(error);
	process.exitCode = 1;
	browser.kill();
});
