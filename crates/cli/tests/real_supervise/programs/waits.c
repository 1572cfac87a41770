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

/* On a port that is not one of the system's random ones. */
static void *serve(void *unused) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int fd = socket(AF_INET, SOCK_STREAM, 0), port = 20000;
    do address.sin_port = htons(port++);
    while (bind(fd, (struct sockaddr *)&address, sizeof address));
    listen(fd, 1);
    accept(fd, NULL, NULL);
    return unused;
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
    } else if (!strcmp(mode, "counts") || !strcmp(mode, "ticks")) {
        pthread_t server;
        pthread_create(&server, NULL, serve, NULL);
        if (!strcmp(mode, "ticks")) watch(NULL);
        for (int second = 0; second < 18; second++) sleep(1);
    } else if (!strcmp(mode, "timer")) {
        int timer = timerfd_create(CLOCK_MONOTONIC, 0), poller = epoll_create1(0);
        struct epoll_event event = {.events = EPOLLIN};
        timerfd_settime(timer, 0, &(struct itimerspec){.it_value.tv_sec = 18}, NULL);
        epoll_ctl(poller, EPOLL_CTL_ADD, timer, &event);
        epoll_wait(poller, &event, 1, -1);
    }
    return 0;
}
