// Decodes frames with IT++, on all cores, and prints the seconds and the count of frame errors.
//
//     itpp CODE.alist LLR.raw ITERATIONS        the LLRs are doubles, of the zero codeword
#include <itpp/itcomm.h>

#include <omp.h>

#include <chrono>
#include <deque>
#include <fstream>
#include <iostream>
#include <vector>

int main(int count, char **words) {
    if (count != 4)
        return 2;
    itpp::LDPC_Parity parity(words[1], "alist");
    std::deque<itpp::LDPC_Code> decoders; // one for each thread; they cannot be copied
    for (int i = 0; i < omp_get_max_threads(); i++)
        decoders.emplace_back(&parity, nullptr, false).set_exit_conditions(std::stoi(words[3]));
    const itpp::LDPC_Code &code = decoders[0];

    std::vector<itpp::QLLRvec> frames;
    std::ifstream file(words[2], std::ios::binary);
    for (itpp::vec llr(code.get_nvar());
         file.read(reinterpret_cast<char *>(llr._data()), 8L * llr.size());)
        frames.push_back(code.get_llrcalc().to_qllr(llr));

    int errors = 0;
    const auto began = std::chrono::steady_clock::now();
#pragma omp parallel for schedule(dynamic, 16) reduction(+ : errors)
    for (size_t i = 0; i < frames.size(); i++) {
        itpp::QLLRvec posterior;
        decoders[omp_get_thread_num()].bp_decode(frames[i], posterior);
        errors += itpp::min(posterior) < 0;
    }
    std::cout << std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count()
              << ' ' << errors << '\n';
}
