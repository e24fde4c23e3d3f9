/** A program to probe. */
public class Shop {
	static class Till {
		long add(long total, double rate, boolean isCash) {
			return total + (isCash ? 1 : 0);
		}
	}

	static class FastTill extends Till {
		@Override
		long add(long total, double rate, boolean isCash) {
			return -total;
		}
	}

	static String sell(String item, int count) {
		return item.toUpperCase();
	}

	static int sell(char size, Object nothing, int[] counts) {
		return counts.length;
	}

	public static void main(String[] arguments) throws InterruptedException {
		Thread clerk = new Thread(() -> sell("h\u00e9", -3), "clerk");

		clerk.start();
		clerk.join();
		sell('L', null, new int[4]);
		new Till().add(5000000000L, 0.25, true);
		new FastTill().add(7, -2, false);
		System.gc();
	}
}
