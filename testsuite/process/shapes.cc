// C++ names to probe.
#include <cstdio>

namespace geometry
{
struct Box {
	int width, height;
	__attribute__((noinline)) long area(int scale) const;
};

long Box::area(int scale) const
{
	return static_cast<long>(width) * height * scale;
}
} // namespace geometry

int main(int argc, char **)
{
	geometry::Box box = { 3, 4 + argc };

	std::printf("%ld\n", box.area(argc + 1));
	return 0;
}
