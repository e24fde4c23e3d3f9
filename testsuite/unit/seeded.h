/* Random numbers that are the same on every machine, for property tests. */
#ifndef TESTSUITE_SEEDED_H
#define TESTSUITE_SEEDED_H

#include <stdint.h>

static inline uint64_t seeded_bits(uint64_t *state)
{
	uint64_t bits = *state += 0x9e3779b97f4a7c15;

	bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
	bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
	return bits ^ bits >> 31;
}

static inline unsigned seeded_below(uint64_t *state, unsigned limit)
{
	return seeded_bits(state) % limit;
}

#endif
