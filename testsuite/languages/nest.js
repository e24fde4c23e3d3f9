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

function spin(milliseconds) {
	let sum = 0;

	for (const end = Date.now() + milliseconds; Date.now() < end;)
		for (let i = 0; i < 100000; i++)
			sum = (sum * 31 + i) | 0;
	return sum;
}

// Each lasts for many samples.  Turns as short as a profiler's period can fall into step with it.
function brief() {
	return spin(75);
}

function lengthy() {
	return spin(225);
}

if (process.argv.length < 3) {
	new Till(1);
} else {
	// The compilers take their time here, and not in whichever turn comes first.
	for (let turn = 0; turn < 10; turn++)
		spin(50);
	for (let turn = 0; turn < 5; turn++, lengthy())
		brief();
}
