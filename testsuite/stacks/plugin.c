/* A library for chain.c to load. */
static volatile int sum;

/* Named as C++ and Rust would name them. */
int method(int (*call)(void)) __asm__("_ZN6shapes6Circle4areaEv");
int crate(int (*call)(void)) __asm__("_ZN4demo5inner17h0123456789abcdefE");

__attribute__((noinline)) int crate(int (*call)(void))
{
	return sum += call();
}

__attribute__((noinline)) int method(int (*call)(void))
{
	return sum += crate(call);
}

int in_plugin(int (*call)(void))
{
	return sum += method(call);
}
