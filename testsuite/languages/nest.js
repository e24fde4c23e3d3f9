// Prints its own frames where it makes a folder; or spins in two functions, three times as long in one.
const fs = require("fs");

function open() {
	Error.prepareStackTrace = (error, frames) => frames.filter((frame) => frame.getFileName() == __filename);
	for (const frame of new Error().stack)
		console.log(frame.getFunctionName() ?? "(anonymous)", "nest.js");
	fs.mkdirSync("/proc", { recursive: true });
}

class Till {
	constructor(count) {
		this.add(count);
	}

	add(count) {
		[count].forEach(() => (count ? this.add(count - 1) : café𝒳()));
	}
}

const café𝒳 = () => open();

function spin(rounds) {
	let sum = 0;

	for (let i = 0; i < rounds; i++)
		sum = (sum * 31 + i) | 0;
	return sum;
}

function brief() {
	return spin(100000);
}

function lengthy() {
	return spin(300000);
}

if (process.argv.length < 3)
	new Till(1);
else
	for (const end = Date.now() + 1500; Date.now() < end; lengthy())
		brief();
