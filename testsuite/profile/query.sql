-- Work for sqlite3, spread over several of its functions.
WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 150000)
SELECT sum(n * n % 7) FROM numbers;
