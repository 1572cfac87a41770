/* Waits in the way that its argument names. */
#include <netinet/in.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

static int listener(void) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    bind(fd, (struct sockaddr *)&address, sizeof address);
    listen(fd, 1);
    return fd;
}

static void *watch(void *unused) {
    for (;;) sleep(1);
    return unused;
}

int main(int count, char **words) {
    const char *mode = words[count - 1];
    if (!strcmp(mode, "server")) {
        accept(listener(), NULL, NULL);
    } else if (!strcmp(mode, "prompt")) {
        getchar();
    } else if (!strcmp(mode, "deadlock") || !strcmp(mode, "watchdog")) {
        pthread_t watchdog;
        if (!strcmp(mode, "watchdog")) pthread_create(&watchdog, NULL, watch, NULL);
        static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
        pthread_mutex_lock(&lock);
        pthread_mutex_lock(&lock);
    } else if (!strcmp(mode, "timer")) {
        int timer = timerfd_create(CLOCK_MONOTONIC, 0), poller = epoll_create1(0);
        struct epoll_event event = {.events = EPOLLIN};
        timerfd_settime(timer, 0, &(struct itimerspec){.it_value.tv_sec = 18}, NULL);
        epoll_ctl(poller, EPOLL_CTL_ADD, timer, &event);
        epoll_wait(poller, &event, 1, -1);
    }
    return 0;
}
