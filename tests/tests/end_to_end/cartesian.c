/* Prints what MPI makes of every grid and torus of this many ranks, one line for each rank. */
#include <mpi.h>
#include <stdio.h>

enum { MAX_RANKS = 64, LINE = 128, MAX_STEPS = 5 };

int main(int argc, char **argv) {
    static char lines[MAX_RANKS][LINE];
    int size;
    MPI_Init(&argc, &argv);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (int first = 1; first <= size; first++) {
        for (int wraps = 0; wraps <= 1 && size % first == 0; wraps++) {
            int dims[2] = {first, size / first}, periods[2] = {wraps, wraps}, coords[2], rank;
            char line[LINE];
            MPI_Comm cart;
            MPI_Cart_create(MPI_COMM_WORLD, 2, dims, periods, 0, &cart);
            MPI_Comm_rank(cart, &rank);
            MPI_Cart_coords(cart, rank, 2, coords);
            int length = sprintf(line, "dims [%d, %d] wraps %d rank %d coords [%d, %d]:", dims[0],
                                 dims[1], wraps, rank, coords[0], coords[1]);
            for (int direction = 0; direction < 2; direction++) {
                for (int disp = -MAX_STEPS; disp <= MAX_STEPS; disp++) {
                    int source, to;
                    MPI_Cart_shift(cart, direction, disp, &source, &to);
                    length += sprintf(line + length, " %d", to == MPI_PROC_NULL ? -1 : to);
                }
            }
            MPI_Gather(line, LINE, MPI_CHAR, lines, LINE, MPI_CHAR, 0, cart);
            for (int other = 0; rank == 0 && other < size; other++) puts(lines[other]);
            MPI_Comm_free(&cart);
        }
    }
    return MPI_Finalize();
}
