kernel void collatz(global uint *steps) {
    uint n = get_global_id(0) + 1, count = 0;
    for (; n != 1; count++) {
        if (n % 2 == 0) n /= 2;
        else n = 3 * n + 1;
    }
    steps[get_global_id(0)] = count;
}
