/* A library, of which there are many copies. */
int chosen(int number)
{
	return number + 1;
}
