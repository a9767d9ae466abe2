#include "signature/symbol.h"

#include "gtest/gtest.h"

namespace crashdb {
namespace {

TEST(Symbol, EveryToolsSpellingGivesOneName) {
  for (const char* symbol : {
           "geo::Grid::Fill",
           "_ZN3geo4Grid4FillEi",
           "__ZN3geo4Grid4FillEi",
           "?Fill@Grid@geo@@QEAAXH@Z",
           "_ZN3geo4Grid4Fill17h0123456789abcdefE",
           "geo::Grid::Fill(int) const",
           "geo::Grid::Fill(int) [clone .cold]",
           "geo::Grid::Fill.isra.0",
           "std::pair<int, int> geo::Grid<std::vector<int> >::Fill<(char)62>(int (*)(int))",
           "geo::(anonymous namespace)::Grid::Fill(int)",
           "geo::`anonymous namespace'::Grid::Fill",
           "geo::Grid::Fill(int)::{lambda(int)#2}::operator()(int) const",
           "geo::Grid::Fill(int)::$_3::operator()() const",
           "`geo::Grid::Fill'::`2'::<lambda_1>::operator()",
           "<geo::Grid<T> as geo::Paint>::Fill::{{closure}}",
       }) {
    EXPECT_EQ(NormalizeFunction(Demangle(symbol), Language::kNative), "geo::Grid::Fill") << symbol;
  }
}

TEST(Symbol, OperatorsKeepTheirSigns) {
  EXPECT_EQ(NormalizeFunction("Vec<int>::operator[](long)", Language::kNative), "Vec::operator[]");
  EXPECT_EQ(NormalizeFunction("bool geo::operator< <int>(A, A)", Language::kNative),
            "geo::operator<");
}

TEST(Symbol, PlaceholdersAreNoNames) {
  for (const char* symbol :
       {"??", "n/a", "0x7f0011", "00007ffe12345678", "___lldb_unnamed_symbol7"}) {
    EXPECT_EQ(NormalizeFunction(symbol, Language::kNative), "") << symbol;
  }
}

TEST(Symbol, GeneratedNamesTakeTheirSourcesName) {
  EXPECT_EQ(NormalizeFunction("app//org.example.Cart.lambda$total$3", Language::kJava),
            "org.example.Cart.total");
  EXPECT_EQ(NormalizeFunction("Shop.Cart.<TotalAsync>d__4.MoveNext()", Language::kDotnet),
            "Shop.Cart.TotalAsync");
  EXPECT_EQ(NormalizeFunction("shop.(*Cart[...]).Total.func2", Language::kGo), "shop.Cart.Total");
  EXPECT_EQ(NormalizeFunction("async Cart.total [as sum]", Language::kJavaScript), "Cart.total");
}

TEST(Symbol, ModulesLoseTheirVersionAndFolder) {
  for (const char* module : {"/usr/lib/libgeo.so.3.1", "libgeo-3.1.so", R"(C:\App\LibGeo.DLL)",
                             "/tmp/libgeo8172635445.so", "base.apk!libgeo.so"}) {
    EXPECT_EQ(NormalizeModule(module), "libgeo") << module;
  }
}

}  // namespace
}  // namespace crashdb
