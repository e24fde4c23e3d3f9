// A library for busy to load and unload.
namespace plugin
{
void spin(long turns)
{
	while (turns--)
		__asm__ volatile("");
}
} // namespace plugin
