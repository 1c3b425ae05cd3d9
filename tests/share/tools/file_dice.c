/*
 * Usage: file-dice SEED COUNT PLAIN SHARED COMMAND…
 *        file-dice SHARED
 *
 * Plays random operations in the folder PLAIN, and the same in SHARED, there by turns from the host
 * and from the guest. It fails at the first whose results differ. COMMAND must run the second form
 * in the guest, which plays the moves that come on its standard input.
 */
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/share/tools/file_moves.h"

enum side {
    HOST,
    GUEST
};

struct game {
    struct player plain[2], shared;
    FILE *to_guest, *from_guest;
    unsigned short dice[3];
    unsigned played, succeeded;
    bool guest_is_behind;
};

static void give_up(const char *what)
{
    perror(what);
    exit(2);
}

static struct player sit_down(const char *folder)
{
    struct player player = {.folder = open(folder, O_RDONLY | O_DIRECTORY), .held = {-1, -1, -1}};
    if (player.folder < 0)
        give_up(folder);
    return player;
}

static int play_as_guest(const char *folder)
{
    struct player player = sit_down(folder);
    player.events = inotify_init();
    if (inotify_add_watch(player.events, folder, IN_CREATE) < 0)
        give_up(folder);
    char result[MOVE_RESULT_SIZE];
    for (struct move move; fread(&move, sizeof(move), 1, stdin) == 1; fflush(stdout)) {
        move_play(&player, &move, result);
        puts(result);
    }
    return 0;
}

static void start_guest(struct game *game, char **command)
{
    int input[2], output[2];
    if (pipe2(input, O_CLOEXEC) < 0 || pipe2(output, O_CLOEXEC) < 0)
        give_up("pipe");
    if (fork() == 0) {
        dup2(input[0], STDIN_FILENO);
        dup2(output[1], STDOUT_FILENO);
        execvp(command[0], command);
        give_up(command[0]);
    }
    close(input[0]);
    close(output[1]);
    game->to_guest = fdopen(input[1], "w");
    game->from_guest = fdopen(output[0], "r");
}

static void ask_guest(struct game *game, const struct move *move, char *result)
{
    fwrite(move, sizeof(*move), 1, game->to_guest);
    if (fflush(game->to_guest) || !fgets(result, MOVE_RESULT_SIZE, game->from_guest))
        give_up("the guest has ended");
    result[strcspn(result, "\n")] = '\0';
}

static uint32_t roll(struct game *game, uint32_t sides)
{
    return (uint32_t)nrand48(game->dice) % sides;
}

/* There are few names, so that moves often meet. */
static void roll_path(struct game *game, char *path)
{
    for (uint32_t depth = 1 + roll(game, 8) / 4 + roll(game, 8) / 7; depth > 0; depth--)
        path += sprintf(path, "%c%s", 'a' + roll(game, 5), depth > 1 ? "/" : "");
}

static struct move roll_move(struct game *game)
{
    static const uint32_t scales[] = {10, 10, 5000, 5000, 300000};
    struct move move = {.kind = roll(game, MOVE_KIND_COUNT), .seed = roll(game, 1 << 30)};
    roll_path(game, move.path);
    roll_path(game, move.other);
    move.offset = roll(game, scales[roll(game, 5)]);
    move.length = roll(game, scales[roll(game, 5)]);
    return move;
}

/* Events keep their order. So once the guest has this one, it has been told of all before. */
static void let_guest_catch_up(struct game *game)
{
    struct move move = {.kind = MOVE_AWAIT};
    char result[MOVE_RESULT_SIZE];
    snprintf(move.path, sizeof(move.path), "turn-%u", game->played);
    if (mknodat(game->shared.folder, move.path, S_IFREG, 0) < 0)
        give_up(move.path);
    ask_guest(game, &move, result);
    unlinkat(game->shared.folder, move.path, 0);
    game->guest_is_behind = false;
}

static void play(struct game *game, enum side side, const struct move *move)
{
    char expected[MOVE_RESULT_SIZE], result[MOVE_RESULT_SIZE];
    if (side == GUEST && game->guest_is_behind)
        let_guest_catch_up(game);
    game->guest_is_behind |= side == HOST;
    move_play(&game->plain[side], move, expected);
    if (side == GUEST)
        ask_guest(game, move, result);
    else
        move_play(&game->shared, move, result);
    game->played++;
    game->succeeded += *expected != 'E';
    const bool differs = strcmp(expected, result) != 0;
    if (differs || (getenv("VERBOSE") && *expected != 'E'))
        fprintf(stderr, "%u: the %s does <%s> %s %s at %u for %u, slot %u: <%s>\n", game->played,
                side == HOST ? "host" : "guest", move_name(move->kind), move->path, move->other,
                move->offset, move->length, move->seed % MOVE_SLOT_COUNT, result);
    if (differs) {
        fprintf(stderr, "but in a plain folder that gives <%s>\n", expected);
        exit(1);
    }
}

int main(int argc, char **argv)
{
    umask(022);
    if (argc == 2)
        return play_as_guest(argv[1]);
    if (argc < 6)
        return 2;
    struct game game = {.plain = {sit_down(argv[3]), sit_down(argv[3])},
                        .shared = sit_down(argv[4]),
                        .dice = {0, (unsigned short)strtoul(argv[1], NULL, 10), 0}};
    start_guest(&game, argv + 5);
    play(&game, GUEST, &(struct move){.kind = MOVE_LIST, .path = "."});
    enum side side = HOST;
    for (unsigned long left = strtoul(argv[2], NULL, 10); left > 0; left--) {
        const struct move move = roll_move(&game);
        side = roll(&game, 8) ? side : !side;
        play(&game, side, &move);
    }
    fclose(game.to_guest);
    fclose(game.from_guest);
    wait(NULL);
    printf("%u moves gave the same, of which %u succeeded\n", game.played, game.succeeded);
    return 0;
}
