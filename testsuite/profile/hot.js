// Spends its time in hotFunction(), under two callers.
function hotFunction(turns) {
	let sum = 0;

	for (let i = 0; i < turns; i++)
		sum = (sum * 31 + i) | 0;
	return sum;
}

function middleCaller() {
	return hotFunction(200000) + 1;
}

function outerCaller(end) {
	let sum = 0;

	while (Date.now() < end)
		sum += middleCaller();
	return sum;
}

outerCaller(Date.now() + 1200);
