// A C++ program with known values.
namespace shapes {

struct Base {
	int id = 11;
};

class Owner {
public:
	long held = 22;
	~Owner() { __asm__ __volatile__("" ::: "memory"); }
};

class Box : public Base {
public:
	static int made;
	int width = 3;
	int area(const Base &other, Owner owner, int scale) const;
};

int Box::made = 44;

__attribute__((noinline)) int Box::area(const Base &other, Owner owner, int scale) const
{
	__asm__ __volatile__("" ::: "memory");
	return width * scale + other.id + (int)owner.held;
}

template <typename T> __attribute__((noinline)) T twice(T value)
{
	__asm__ __volatile__("" ::: "memory");
	return value + value;
}

}

int main(int count, char **)
{
	shapes::Box box;

	return box.area(box, shapes::Owner(), shapes::twice(count)) != 39;
}
