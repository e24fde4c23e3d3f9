import java.io.File;

// Prints its own frames where it makes a folder; or spins in two methods, three times as long in one.
public class Nest {
	static long sum;

	static class Till {
		void add(int count)
		{
			if (count > 0)
				add(count - 1);
			else
				open();
		}
	}

	static void open()
	{
		StackTraceElement[] frames = new Throwable().getStackTrace();

		new File("/proc/made").mkdir();
		for (StackTraceElement frame : frames) {
			int line = frame.getLineNumber() + (frame == frames[0] ? 2 : 0);

			System.out.println(frame.getClassName().concat(".").concat(frame.getMethodName())
				.concat(" Nest.java:").concat(Integer.toString(line)));
		}
	}

	static void sell(Till till)
	{
		till.add(1);
	}

	static void spin(long milliseconds)
	{
		for (long end = System.nanoTime() + milliseconds * 1000000; System.nanoTime() < end;)
			for (int i = 0; i < 100000; i++)
				sum = sum * 31 + i;
	}

	// Each lasts for many samples.  Turns as short as a profiler's period can fall into step with it.
	static void brief()
	{
		spin(100);
	}

	static void lengthy()
	{
		spin(300);
	}

	public static void main(String[] arguments)
	{
		if (arguments.length == 0) {
			sell(new Till());
			return;
		}
		for (int turn = 0; turn < 5; turn++) {
			brief();
			lengthy();
		}
	}
}
