#include <string>

#define KEPT __attribute__((noipa))

namespace shop
{
KEPT int price(int n)
{
	return n;
}

KEPT int price(const char *name)
{
	return *name;
}

KEPT int label(const std::string &text)
{
	return (int)text.size();
}

struct Till {
	KEPT int open() const
	{
		return 1;
	}

	KEPT int open()
	{
		return 2;
	}
};
} // namespace shop

int main()
{
	shop::Till till;
	const shop::Till &seen = till;

	return shop::price(7) + shop::price("tea") + till.open() + seen.open() + shop::label("green tea") == 0;
}
