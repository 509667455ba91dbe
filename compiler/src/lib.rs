//! Compiles TT-Lang threads to instrumented tt-metal C++.
