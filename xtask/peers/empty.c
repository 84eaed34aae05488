/* Starts and ends MPI, and does nothing else: the least that any MPI program can take. */
#include <mpi.h>

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    return MPI_Finalize();
}
