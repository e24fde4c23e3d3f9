spile-profile 1
run ./demo%20input 1000000000 3
note Sampled%20by%20timer,%20as%20--timer%20asks.
event cpu-clock 1 -1000 1000000
process 100 demo
frame 0 parse /opt/demo parse.c 12
frame 0 main /opt/demo main.c 7
stack 0 0 0 500 500000000 2 0 1
frame 1 copy_page [kernel]  0
frame 0 std::vector<int>::push_back /opt/demo vector.h 90
stack 0 0 0 250 250000000 4 2 3 3 1
process 101 </title>&
frame 2 <script>window.owned=1;</script>]]>"%1B[0m%FF [anon:1000-2000]  0
stack 0 1 1 248 248000000 1 4
frame 3 [no%20mapping] [no%20mapping]  0
stack 0 0 4 2 2000000 1 5
end
