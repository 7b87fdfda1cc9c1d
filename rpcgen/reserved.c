/* The names that generated code must leave alone. The list is fixed, rather than asked of a
 * compiler, so that a .proto file gives the same C everywhere. */
#include <regex.h>
#include <string.h>

#include "rpcgen/memory.h"
#include "rpcgen/spelling.h"

static const char *const word_lists[] = {
    /* Keywords of C, up to C23, and of GNU C. */
    "alignas alignof asm auto bool break case char const constexpr continue default do double "
    "else enum extern false float for goto if inline int long nullptr register restrict return "
    "short signed sizeof static static_assert struct switch thread_local true typedef typeof "
    "typeof_unqual union unsigned void volatile while",

    /* Further keywords of C++. */
    "and and_eq bitand bitor catch char8_t char16_t char32_t class co_await co_return co_yield "
    "compl concept const_cast consteval constinit decltype delete dynamic_cast explicit export "
    "friend mutable namespace new noexcept not not_eq operator or or_eq private protected public "
    "reinterpret_cast requires static_cast template this throw try typeid typename using virtual "
    "wchar_t xor xor_eq",

    /* Macros in small letters, of compilers and of the C library. */
    "linux unix i386 mips sparc sun errno h_errno stdin stdout stderr complex imaginary noreturn "
    "math_errhandling st_atime st_ctime st_mtime sa_handler sa_sigaction si_pid si_uid si_addr "
    "si_status si_value si_int si_ptr si_band si_fd si_timerid si_overrun si_utime si_stime "
    "si_lower si_upper si_pkey si_arch si_syscall si_addr_lsb si_call_addr s6_addr s6_addr16 "
    "s6_addr32 h_addr d_fileno sched_priority sigev_notify_function sigev_notify_attributes "
    "ifa_broadaddr ifa_dstaddr ifr_name ifr_addr ifr_flags ifr_mtu ifr_data",

    /* Types that a member would hide in C++. */
    "size_t int32_t int64_t uint32_t uint64_t protobuf_c_boolean lull_call",

    /* What a type outside any package could be called. */
    "NULL EOF FILE DIR BUFSIZ I NAN INFINITY TRUE FALSE NDEBUG DEBUG VERSION PACKAGE MIN MAX WEOF "
    "TMP ACTION ENTRY VISIT FIND ENTER SSL BIO RSA DSA DH X509 BIGNUM CURL "
    "E2BIG EACCES EAGAIN EBADF EBADMSG EBUSY ECANCELED ECHILD EDEADLK EDOM EEXIST EFAULT EFBIG "
    "EILSEQ EINTR EINVAL EIO EISDIR ELOOP EMFILE EMSGSIZE ENODATA ENODEV ENOENT ENOMEM ENOSPC "
    "ENOSYS ENOTDIR ENOTSUP EOVERFLOW EPERM EPIPE EPROTO ERANGE EROFS ESHUTDOWN ESRCH ETIME "
    "ETIMEDOUT SIGABRT SIGALRM SIGBUS SIGCHLD SIGCONT SIGFPE SIGHUP SIGILL SIGINT SIGKILL SIGPIPE "
    "SIGQUIT SIGSEGV SIGSTOP SIGTERM SIGUSR1 SIGUSR2",

    /* What a stub could be called. */
    "lull_service lull_method lull_wait protobuf_c_service pthread_cond_wait pthread_barrier_wait",
};

/* protobuf-c's types, the functions of lull's objects, and the compiler's own names. None has
 * three underscores in a row, so that adding underscores always leads to a free name. */
static const char families[] = "^(ProtobufC[A-Z][A-Za-z]*|"
                               "lull_(call|channel|executor|future|log|server|timer|tls)(_[a-z]+)+|"
                               "__[a-z0-9]+(_[a-z0-9]+)*(__)?)$";

static Table words;
static regex_t family;

static void prepare(void)
{
    for (size_t i = 0; i < sizeof(word_lists) / sizeof(word_lists[0]); i++) {
        char *rest = format("%s", word_lists[i]);
        while (rest) {
            char *word = strsep(&rest, " ");
            *table_slot(&words, word) = word;
        }
    }
    if (regcomp(&family, families, REG_EXTENDED | REG_NOSUB) != 0)
        die("out of memory");
}

bool is_reserved(const char *name)
{
    if (!words.root)
        prepare();
    /* Most names are ruled out by their first letter, at far less cost. */
    return table_get(&words, name) ||
           (strchr("Pl_", name[0]) && regexec(&family, name, 0, NULL, 0) == 0);
}
