/* A shared library with one function, whose name the build chooses. */
#ifndef ENTRY
#define ENTRY helper_scale
#endif

long library_calls;

long ENTRY(long value, int factor)
{
	library_calls++;
	return value * factor;
}
